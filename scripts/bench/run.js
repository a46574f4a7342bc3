// Times every feature of the built dsh, and exits with 1 if any is flagged. See docs/performance.md.
// npm run bench -- [--only group,group/case,…] [--via interface,…] [--scale N]
//
// A case is either of:
//   { size, unit, prepare(stage, size), ways }   Each way is `(stage, size, prepared) => { wallMs, cpuMs }`.
//   (stage) => [[what, figure, limit, isOnTheClock], …]   A figure with no limit is context.
// Both throw if the work did not really happen.
import { mkdtempSync, rmSync } from 'node:fs';
import { cpus, loadavg, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { describeMachine, format } from './kit/figures.js';
import { interfaces, turnThrough } from './kit/interfaces.js';
import { choose, quit } from './kit/options.js';
import { onStage } from './kit/setup.js';

const GROUPS = ['start', 'tools', 'models', 'sessions', 'extensions', 'delegation', 'screen', 'tree', 'flat'];
/** The size between the two shows whether the cost bends upwards, whatever a first use costs. */
const FACTORS = [1, 3, 10];
/** How much more a unit may cost above the middle size than below it. What is quadratic costs 3.25 times as much. */
const MOST_BEND = 2;
/** A smaller difference is lost among the clock's ticks and the differences between starts. */
const NOISE_MS = 30;
/** Indexes of FACTORS. Each round measures only what the rounds before have left in doubt. */
const ROUNDS = [[0, 2], [1], ...Array(5).fill([0, 1, 2])];

const text = { type: 'string' };
const { values: options } = parseArgs({
  options: { only: text, via: text, scale: { ...text, default: '1' } },
});
const scale = Number(options.scale);
if (!Number.isInteger(scale) || scale < 1) quit('--scale takes a whole number from 1 up');

const cases = {};
for (const group of GROUPS)
  for (const [name, definition] of Object.entries((await import(`./cases/${group}.js`)).default))
    cases[`${group}/${name}`] = definition;
const chosen = choose(options.only, Object.keys(cases));
const vias = choose(options.via, [...Object.keys(interfaces), 'command', 'keys']);

const codeCache = mkdtempSync(join(tmpdir(), 'dsh-bench-code-'));
process.on('exit', () => rmSync(codeCache, { recursive: true, force: true }));
const problems = [];
const best = (costs) =>
  Object.fromEntries(['wallMs', 'cpuMs'].map((key) => [key, Math.min(...costs.map((cost) => cost[key]))]));
const show = ({ wallMs, cpuMs }) =>
  `${wallMs.toFixed(0).padStart(6)} ms ${cpuMs.toFixed(0).padStart(6)} ms CPU`;

function report(name, line, isFlagged) {
  console.log(`  ${line}${isFlagged ? '  FLAGGED' : ''}`);
  if (isFlagged) problems.push(`${name}: ${line.replace(/\s+/g, ' ')}`);
}

/** Without the middle size, this is the worst that it could turn out to be. */
function bendOf(costs) {
  const [small, middle = small, large] = costs.map((each) =>
    each.length > 0 ? best(each).cpuMs : undefined,
  );
  const below = Math.max(middle - small, NOISE_MS, small / 10) / (FACTORS[1] - FACTORS[0]);
  return (large - middle) / (FACTORS[2] - FACTORS[1]) / below;
}

async function checkGrowth(name, { size: usual, unit, prepare, ways }) {
  const sizes = FACTORS.map((factor) => usual * scale * factor);
  let inDoubt = vias.filter((via) => ways[via]);
  const costs = Object.fromEntries(inDoubt.map((via) => [via, sizes.map(() => [])]));
  if (inDoubt.length > 0) console.log(`${name}: ${sizes[0]} and ${sizes[2]} ${unit}`);

  async function measure(stage, index) {
    const prepared = await prepare?.(stage, sizes[index]);
    for (const via of inDoubt) {
      try {
        costs[via][index].push(await ways[via](stage, sizes[index], prepared));
      } catch (cause) {
        throw new Error(`${via}, ${sizes[index]} ${unit}: ${cause.message}`, { cause });
      }
    }
  }
  for (const round of ROUNDS) {
    for (const index of inDoubt.length > 0 ? round : [])
      await onStage(codeCache, (stage) => measure(stage, index));
    inDoubt = inDoubt.filter((via) => bendOf(costs[via]) > MOST_BEND);
  }
  for (const [via, [small, middle, large]] of Object.entries(costs)) {
    const bend = middle.length > 0 ? `  bend ${bendOf(costs[via]).toFixed(1)}` : '';
    report(name, `${via.padEnd(9)}${show(best(small))}  →${show(best(large))}${bend}`, inDoubt.includes(via));
  }
}

async function checkLimits(name, measure) {
  console.log(name);
  for (const [what, figure, limit, isOnTheClock] of await onStage(codeCache, measure)) {
    const isExcused = isOnTheClock && loadavg()[0] > 1.5 * cpus().length;
    const bound =
      limit === undefined ? '' : `, at most ${format(limit)}${isExcused ? ' on a quiet machine' : ''}`;
    report(
      name,
      `${what.padEnd(64)}${format(figure).padStart(7)}${bound}`,
      bound && !isExcused && !(figure <= limit),
    );
  }
}

// Fills the code cache, as any earlier run would have.
await onStage(codeCache, async (stage) => {
  for (const via of vias) if (interfaces[via]) await turnThrough(via, stage);
});
for (const name of chosen) {
  try {
    await (cases[name].ways ? checkGrowth(name, cases[name]) : checkLimits(name, cases[name]));
  } catch (error) {
    console.log(`  FAILED ${error.message}`);
    problems.push(`${name} failed: ${error.message.split('\n')[0]}`);
  }
}
console.log(`\n${describeMachine()} It took ${process.uptime().toFixed(0)} s.`);
console.log(problems.join('\n') || 'Nothing is flagged.');
process.exitCode = problems.length > 0 ? 1 : 0;
