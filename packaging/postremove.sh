#!/bin/sh
# Even a purge leaves the app and its account: the box may hold the only copy of a message.
set -e

if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
fi
if [ "$1" = purge ] && [ -d /var/lib/waybill ] && ! rmdir /var/lib/waybill 2>/dev/null; then
    echo "/var/lib/waybill is kept, with the app and its messages."
fi
