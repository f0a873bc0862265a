"""Demand matrices, and Louvain on their distances."""

# The axes of each view.
VIEWS = {
    "time_service": ("hour", "service"),
    "scene_service": ("scene", "service"),
    "time_scene": ("hour", "scene"),
}
