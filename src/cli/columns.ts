/** Pads each cell to its column's width. One that is wider than `most` pushes only its own row along. */
export function inColumns(rows: readonly (readonly string[])[], gap = '  ', most = Infinity): string[] {
  const widths: number[] = [];
  for (const row of rows) row.forEach(({ length }, at) => (widths[at] = Math.max(widths[at] ?? 0, length)));
  const padded = (cell: string, at: number) => cell.padEnd(Math.min(widths[at] ?? 0, most));
  return rows.map((row) => row.map(padded).join(gap).trimEnd());
}
