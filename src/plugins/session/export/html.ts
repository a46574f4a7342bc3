// A transcript as one page. All content is escaped, and the page's policy forbids scripts and loads besides.
import { createHash } from 'node:crypto';
import { Marked, type Tokens } from 'marked';
import { describe } from '../../../view/describe.ts';
import { inert } from '../../../view/inert.ts';
import type { CardItem, Item } from '../../../view/items.ts';
import type { Line, Span } from '../../../view/line.ts';
import { bylineOf, headingOf, wholeCard, type Format } from './format.ts';
import { STYLE } from './style.ts';

/** Some Markdown takes more than linear time to parse, so a longer reply is shown as it was written. */
const MAX_MARKDOWN_LENGTH = 100_000;
/** A body of more lines starts folded. */
const OPEN_LINES = 40;
const styleHash = createHash('sha256').update(STYLE).digest('base64');
const POLICY = `default-src 'none'; style-src 'sha256-${styleHash}'; base-uri 'none'; form-action 'none'`;

const escape = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);

/** Only an absolute address of the web or of mail is a link. Any other shows as text. */
function anchor(address: string, label: string): string {
  const url = URL.canParse(address) ? new URL(address) : undefined;
  if (!url || !['https:', 'http:', 'mailto:'].includes(url.protocol)) return `${label} (${escape(address)})`;
  return `<a href="${escape(url.href)}" title="${escape(url.href)}" rel="noreferrer noopener">${label}</a>`;
}

const parser = new Marked({
  // With no tokens for HTML, it is ordinary text, and nothing after a tag such as <pre> passes unescaped.
  tokenizer: { html: () => undefined, tag: () => undefined },
  renderer: {
    link({ href, tokens }: Tokens.Link) {
      return anchor(href, this.parser.parseInline(tokens));
    },
    image: ({ href, text }: Tokens.Image) => anchor(href, escape(`Image: ${text}`)),
    checkbox: ({ checked }: Tokens.Checkbox) => (checked ? '☑ ' : '☐ '),
  },
});

function fromMarkdown(text: string): string {
  try {
    if (text.length <= MAX_MARKDOWN_LENGTH) return parser.parse(text, { async: false });
  } catch {
    // It nests too deeply.
  }
  return `<pre>${escape(text)}</pre>`;
}

const spanHtml = ({ text, tone }: Span) =>
  tone && text ? `<span class="${tone}">${escape(text)}</span>` : escape(text);
const spansHtml = ({ gutter, spans }: Line) => [gutter, ...spans].map(spanHtml).join('');
const linesHtml = (lines: readonly Line[]) =>
  lines.map((line) => `<div class="line">${spansHtml(line)}</div>`).join('');

function cardHtml(item: CardItem): string {
  const { head, subject, body, lines } = wholeCard(item);
  const parts = [
    subject && `<pre>${escape(subject)}</pre>`,
    lines.length > 0 && `<div class="body">${linesHtml(lines)}</div>`,
  ].filter(Boolean);
  if (parts.length === 0) return `<div class="action">${linesHtml([head])}</div>`;
  const isOpen = (body?.kind !== 'output' || item.outcome !== 'done') && lines.length <= OPEN_LINES;
  const summary = `<summary class="line">${spansHtml(head)}</summary>`;
  return `<details class="action"${isOpen ? ' open' : ''}>${summary}${parts.join('')}</details>`;
}

function itemHtml(item: Item): string {
  switch (item.kind) {
    case 'user':
      return `<div class="user" dir="auto">${escape(inert(item.text).trim())}</div>`;
    case 'text':
      return `<div class="reply" dir="auto">${fromMarkdown(inert(item.text))}</div>`;
    case 'reasoning': {
      const summary = `<summary class="line">${describe(item).map(spansHtml).join('')}</summary>`;
      return `<details class="action thought">${summary}<p>${escape(inert(item.text).trim())}</p></details>`;
    }
    case 'card':
      return cardHtml(item);
    default:
      return `<div class="action${item.kind === 'summary' ? ' ending' : ''}">${linesHtml(describe(item))}</div>`;
  }
}

export const html: Format = {
  opening: (session) => `<!doctype html>
<html>
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta http-equiv="X-DNS-Prefetch-Control" content="off">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escape(headingOf(session))}</title>
<style>${STYLE}</style>
</head>
<body>
<header><h1>${escape(headingOf(session))}</h1><p class="muted">${escape(bylineOf(session))}</p></header>
<main>
`,
  item: (item) => `${itemHtml(item)}\n`,
  closing: '</main>\n</body>\n</html>\n',
};
