#!/bin/sh
# Makes sure that Spark has Java 25 or later: installs it where that needs no password,
# and otherwise stops with the command to run.
set -eu

suitable() {
    version=$("${JAVA_HOME:+$JAVA_HOME/bin/}java" -version 2>&1 | sed -n 's/.*version "\([0-9]*\).*/\1/p')
    [ "${version:-0}" -ge 25 ]
}

stop() {
    echo "Spark needs Java 25. Run this, and then make again:" >&2
    echo "    $1" >&2
    exit 1
}

suitable && exit 0
[ -z "${JAVA_HOME:-}" ] || stop "unset JAVA_HOME    # $JAVA_HOME holds no such Java"

if command -v apt-get >/dev/null && apt-cache show openjdk-25-jre-headless >/dev/null 2>&1; then
    install='apt-get update && apt-get install -y openjdk-25-jre-headless'
elif command -v dnf >/dev/null; then
    install='dnf install -y java-25-openjdk-headless'
elif command -v brew >/dev/null; then
    stop 'brew install --cask temurin@25'
else
    stop 'conda install -c conda-forge openjdk=25    # or install Temurin 25 by hand'
fi

if [ "$(id -u)" -eq 0 ]; then
    sh -c "$install"
elif sudo -n true 2>/dev/null; then
    sudo -n sh -c "$install"
else
    stop "sudo sh -c '$install'"
fi
suitable || stop 'export JAVA_HOME=...    # the Java just installed, as an older one is first on PATH'
