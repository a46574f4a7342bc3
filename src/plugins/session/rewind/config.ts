import * as v from 'valibot';

const positive = (fallback: number) => v.optional(v.pipe(v.number(), v.gtValue(0)), fallback);

const GENERATED = ['node_modules/', '.venv/', '__pycache__/'];
const SECRETS = ['.env*', '*.pem', '*.key', '*.p12', '*.pfx', 'id_rsa', 'id_dsa', 'id_ecdsa', 'id_ed25519'];

export const Config = v.strictObject({
  /** Git packs what is larger than 512 MiB, and the store reads only loose objects. */
  maxFileMebibytes: v.optional(v.pipe(v.number(), v.gtValue(0), v.maxValue(256)), 10),
  /** A snapshot that would add more than these two is not taken. */
  maxFiles: positive(200_000),
  maxMebibytes: positive(2048),
  /** How long a call, or the end of a turn, waits for its snapshot. */
  waitSeconds: positive(30),
  /** In a pause this long, a person may have changed files. */
  idleSeconds: positive(0.5),
  /** With more files than this, pauses get no snapshots, since each costs about as much as `git status`. */
  idleMaxFiles: positive(20_000),
  keepDays: positive(30),
  /** Patterns that count as if every .gitignore began with them. */
  ignore: v.optional(v.array(v.string()), [...GENERATED, ...SECRETS]),
  git: v.optional(v.string(), 'git'),
});

export type Config = v.InferOutput<typeof Config>;
