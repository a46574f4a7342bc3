// The page's only style sheet. The tones of the transcript's lines are its classes.
export const STYLE = `
:root {
  color-scheme: light dark;
  --page: #fdfdfc; --panel: #f4f4f1; --rule: #e1e1dc; --text: #1f2328; --muted: #656c75; --accent: #2457c5;
  --prompt: #edf2fd; --good: #1a7437; --bad: #c0272d; --warn: #8a5d00; --added: #dff3e3; --removed: #fce5e4;
  --mono: 13px/1.6 ui-monospace, "SF Mono", Menlo, Consolas, "DejaVu Sans Mono", monospace;
}
@media (prefers-color-scheme: dark) {
  :root {
    --page: #15171b; --panel: #1e2127; --rule: #30343c; --text: #e2e5e9; --muted: #959ca7; --accent: #86aefc;
    --prompt: #1c2538; --good: #6fcf8b; --bad: #f58b87; --warn: #e2b655; --added: #183222; --removed: #3a1f21;
  }
}
body {
  max-width: 52rem; margin: 0 auto; padding: 3rem 1.25rem 5rem; background: var(--page); color: var(--text);
  font: 16px/1.6 system-ui, sans-serif; overflow-wrap: anywhere;
}
header { border-bottom: 1px solid var(--rule); }
header h1 { margin: 0; font-size: 1.6rem; line-height: 1.25; }
header p { margin: .5rem 0 1.25rem; font-size: .875rem; }
a, .accent { color: var(--accent); }
.muted { color: var(--muted); }
.strong { font-weight: 600; }
.success, .added { color: var(--good); }
.error, .removed { color: var(--bad); }
.warning { color: var(--warn); }
.user {
  margin: 2.25rem 0 1.25rem; padding: .75rem 1rem; border-left: 3px solid var(--accent);
  border-radius: 0 8px 8px 0; background: var(--prompt); white-space: pre-wrap;
}
.reply { margin: 1rem 0; }
.reply :is(h1, h2, h3, h4, h5, h6) { margin: 1.25rem 0 .5rem; font-size: 1.1rem; }
.reply blockquote { margin: 1rem 0; padding-left: 1rem; border-left: 3px solid var(--rule); color: var(--muted); }
.reply hr { border: 0; border-top: 1px solid var(--rule); }
table { display: block; overflow-x: auto; border-collapse: collapse; overflow-wrap: normal; }
th, td { padding: .3rem .75rem; border: 1px solid var(--rule); }
code { padding: .1em .35em; border-radius: 4px; background: var(--panel); font: var(--mono); font-size: .85em; }
pre, .body { border: 1px solid var(--rule); border-radius: 8px; background: var(--panel); font: var(--mono); }
pre { padding: .75rem 1rem; overflow-x: auto; }
pre code { padding: 0; font-size: inherit; }
.action { margin: .3rem 0; font: var(--mono); }
.line { min-height: 1lh; padding-left: 2ch; text-indent: -2ch; white-space: pre-wrap; tab-size: 4; }
summary { cursor: pointer; list-style: none; }
summary::after { content: " ▸"; color: var(--muted); }
[open] > summary::after { content: " ▾"; }
.body, .action pre { margin: .4rem 0 .75rem 2ch; }
.body { padding: .5rem 0; }
.body .line { padding: 0 .75rem; text-indent: 0; }
.body .line:has(.added) { background: var(--added); }
.body .line:has(.removed) { background: var(--removed); }
.thought p { margin: .4rem 0 .75rem 2ch; color: var(--muted); white-space: pre-wrap; }
.ending { margin-top: 1rem; padding-top: .6rem; border-top: 1px dashed var(--rule); }
`;
