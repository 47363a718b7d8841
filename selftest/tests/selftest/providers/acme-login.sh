# Stands in for a provider whose service accepts only the latest token. usage: acme-login check|renew
set -e
login=$HOME/.acme/auth.json
[ "$(cat "$login")" = "$(cat "$PROBE_MAILBOX/token")" ] || { echo "logged out"; exit 1; }
[ "$1" = renew ] || exit 0
printf + >> "$PROBE_MAILBOX/token"
cp "$PROBE_MAILBOX/token" "$login.new"
mv -f "$login.new" "$login"
