# Stands in for a provider's CLI. usage: acme-cli HOW MARKER PROMPT
# The prompt goes into JSON as it is, but for its quotation marks and backslashes.
echo "$1" >> "$PROBE_MAILBOX/calls"
[ "$1" = status ] && { echo "logged in to $2? $ACME_KEY"; exit "$(cat "$PROBE_MAILBOX/status")"; }
mkdir -p "$HOME/.acme/chats"
exec >> "$HOME/.acme/chats/$$.jsonl"
prompt=$(printf %s "$3" | sed 's/["\\]/\\&/g')
say() { printf '{"kind":"%s","parts":[{"text":"%s"}]}\n' "$1" "$2"; }

model=acme-small-1
[ "$1" = other-model ] && model=acme-large-1
printf '{"kind":"start","chat":"CANARY-session-%s","model":"%s","cwd":"%s"}\n' $$ $model "$(pwd)"
[ "$1" = earlier ] && say user before && say model "$2"
say user "$prompt"
case $1 in
  answer | other-model) say model "CANARY-reply $2" ;;
  echo) say model "> $prompt" ;;
  receipt) say queued "$2" ;;
  error) say error "over quota" ;;
  twice) say model "$2" && say user "$prompt" ;;
esac
exit 0
