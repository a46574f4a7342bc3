description: No sandbox and no questions
sandbox: danger-full-access
approval: never
guidance: >-
  Permissions: danger-full-access. There is no sandbox and nothing needs approval, so take care with whatever
  cannot be undone.
