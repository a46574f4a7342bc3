// Carries the model's indentation over to the file's, when a match had to overlook the difference.

type Reindent = (indent: string) => string;

const indentOf = (line: string) => /^[ \t]*/.exec(line)?.[0] ?? '';
const isBlank = (line: string) => line.trim() === '';
const hasTab = (indents: readonly string[]) => indents.some((indent) => indent.includes('\t'));

/** The ways in which the model may have spelt the file's indentation, the likeliest first. */
function spellings(sent: readonly string[], actual: readonly string[]): Reindent[] {
  const widths = [4, 2, 8, 3];
  if (hasTab(actual) && !hasTab(sent)) {
    const fits = (width: number) => Number(sent.every((indent) => indent.length % width === 0));
    return widths
      .sort((a, b) => fits(b) - fits(a))
      .map((width) => (indent) => indent.replaceAll(' '.repeat(width), '\t'));
  }
  if (hasTab(sent) && !hasTab(actual)) {
    return widths.map((width) => (indent) => indent.replaceAll('\t', ' '.repeat(width)));
  }
  return [(indent) => indent];
}

const RESCALINGS: readonly Reindent[] = [
  (indent) => indent + indent,
  (indent) => indent.slice(indent.length >> 1),
];

/** `respell`, and then the constant shift that takes `from` to `to`. */
function shifted(respell: Reindent, from: string, to: string): Reindent {
  const growth = to.length - respell(from).length;
  return (indent) => (growth >= 0 ? to.slice(0, growth) + respell(indent) : respell(indent).slice(-growth));
}

/** One rule that turns the indentation of every line that was sent into that of the line which it matched. */
function ruleFor(sent: readonly string[], found: readonly string[], wanted: readonly string[]) {
  const indents = (lines: readonly string[]) => lines.filter((line) => !isBlank(line)).map(indentOf);
  const [from, to] = [indents(sent), indents(found)];
  const likely = spellings([...from, ...indents(wanted)], to);
  const rules: Reindent[] = [
    (indent) => indent,
    ...likely,
    ...likely.map((respell) => shifted(respell, from[0] ?? '', to[0] ?? '')),
    ...RESCALINGS,
  ];
  return rules.find((rule) => from.every((indent, index) => rule(indent) === to[index]));
}

/** The `wanted` lines, indented as the file is. Undefined if `sent` nests its lines in another way than `found`. */
export function reindent(
  sent: readonly string[],
  found: readonly string[],
  wanted: readonly string[],
): string[] | undefined {
  const apply = (rule: Reindent, lines: readonly string[]) =>
    lines.map((line) => (isBlank(line) ? line : rule(indentOf(line)) + line.slice(indentOf(line).length)));
  const rule = ruleFor(sent, found, wanted);
  if (rule) return apply(rule, wanted);
  // A model often starts copying at the first word, and leaves out the first line's indentation alone.
  const [first = '', ...rest] = wanted;
  const laterRule = indentOf(sent[0] ?? '') === '' && ruleFor(sent.slice(1), found.slice(1), rest);
  if (!laterRule) return undefined;
  return [isBlank(first) ? first : indentOf(found[0] ?? '') + first, ...apply(laterRule, rest)];
}
