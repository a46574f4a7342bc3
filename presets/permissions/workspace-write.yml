description: Changes the workspace, and asks before going beyond it
sandbox: workspace-write
approval: ask
guidance: >-
  Permissions: workspace-write. Commands run in a sandbox with no network, and can write to the workspace and
  /tmp. Anything more needs the user's approval.
