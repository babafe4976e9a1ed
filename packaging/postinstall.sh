#!/bin/sh
# Nothing is enabled or started, since there is no app yet. After an upgrade, a running host is restarted.
set -e

if ! getent passwd waybill >/dev/null; then
    getent group waybill >/dev/null || groupadd --system waybill
    useradd --system --gid waybill --home-dir /var/lib/waybill --no-create-home --shell /usr/sbin/nologin --comment Waybill waybill
fi
[ -e /var/lib/waybill ] || install -d -o waybill -g waybill -m 0750 /var/lib/waybill

if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
    systemctl try-restart waybill.service || true
fi
