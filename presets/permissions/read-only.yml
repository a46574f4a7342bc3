description: Changes nothing without asking
sandbox: read-only
approval: ask
guidance: >-
  Permissions: read-only. Commands run in a sandbox with no network, and every write needs the user's approval.
