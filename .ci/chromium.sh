# Installs Debian's Chromium, which the console's tests start for themselves.
command -v chromium >/dev/null || install_debian chromium fonts-dejavu-core
chromium --version
