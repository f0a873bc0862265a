"""The measurements behind docs/performance.md. Each ratio comes from one run."""
