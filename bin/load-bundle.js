'use strict';
// Runs the chunks in dist/ through a V8 code cache, which saves parsing and compiling them at every start.
const fs = require('node:fs');
const { join, resolve } = require('node:path');
const { Script } = require('node:vm');

const dist = join(__dirname, '..', 'dist');
// Cached code is executable, so it lives where the sandbox cannot write.
const home = resolve(process.env.DSH_HOME || join(require('node:os').homedir(), '.dsh'));
const cacheFolder = join(home, 'cache', 'code', `${process.version}-${process.arch}`);
// A longer run has compiled more functions, and does not notice the time that saving them takes. Node's own
// start is the measure, so that a slow machine does not pay for it at every exit.
const REFRESH_AFTER_SECONDS = Math.max(0.11, 5 * process.uptime());
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

// Each start pays for all that the main script's cache holds, so `-p` does not share it with the terminal.
const isOneShot = process.argv.some((word) => word === '-p' || word === '--print');

const scripts = new Map();
/** Runs whatever reads or makes a code cache, as loading one of Node's modules does too. */
let withCaches = (work) => work();
const requireCached = (id) => withCaches(() => require(id));

// A default, `* as` or dynamic import copies the names that a module has, so those must show too.
function onFirstUse(id, module) {
  const real = () => (module ??= requireCached(id));
  return [id, new Proxy({}, { get: (_, name) => real()[name], ownKeys: () => Object.keys(real()) })];
}
// Many chunks import these, and nothing needs them before the first request or tool call.
const modules = new Map(
  ['child_process', 'http', 'module', 'timers/promises', 'v8'].map((id) => onFirstUse(`node:${id}`)),
);
let index;

function readScript(filename) {
  try {
    return fs.readFileSync(filename, 'latin1');
  } catch (cause) {
    if (cause.code !== 'ENOENT') throw cause;
    const message = 'dsh was updated or removed while it ran. Exit, and go on with "dsh -c".';
    throw new Error(message, { cause });
  }
}

/** A script holds one or more chunks, and its name is the hash of its content. */
function loadScript(name) {
  const filename = join(dist, name);
  const cache = isOneShot && name === index.files[index.main] ? `print-${name}` : name;
  const cachedData = readCache(cache);
  const script = withCaches(() => new Script(readScript(filename), { filename, cachedData }));
  const cachedBytes = script.cachedDataRejected ? 0 : (cachedData?.length ?? 0);
  const module = { exports: {} };
  scripts.set(name, { script, cache, cachedBytes, module });
  try {
    script.runInThisContext()(module, load, filename, (url) => import(url));
  } catch (error) {
    // Such as a missing package, which the next use must name again.
    scripts.delete(name);
    throw error;
  }
}

function loadChunk(name) {
  const file = index.files[name];
  if (!scripts.has(file)) loadScript(file);
  const { exports } = scripts.get(file).module;
  return exports.$chunks?.[name]() ?? exports;
}

function load(id) {
  if (!modules.has(id)) modules.set(id, id.startsWith('./') ? loadChunk(id.slice(2)) : requireCached(id));
  return modules.get(id);
}

function readCache(name) {
  try {
    return fs.readFileSync(join(cacheFolder, name));
  } catch {
    return undefined;
  }
}

/** Saves what a script has compiled so far, if that is new. Whatever it compiles afterwards is left out. */
function saveCache(loaded) {
  if (loaded.isSaved) return;
  loaded.isSaved = true;
  const data = withCaches(() => loaded.script.createCachedData());
  try {
    if (data.length > loaded.cachedBytes * 1.01) writeCache(loaded.cache, data);
  } catch {
    // A read-only or full home folder costs only speed.
  }
}

function saveCaches() {
  const refresh = process.uptime() > REFRESH_AFTER_SECONDS;
  for (const loaded of scripts.values()) if (refresh || !loaded.cachedBytes) saveCache(loaded);
  if (refresh) pruneCaches();
}

function writeCache(name, data) {
  const temporary = join(cacheFolder, `${name}.${process.pid}`);
  fs.mkdirSync(cacheFolder, { recursive: true, mode: 0o700 });
  fs.writeFileSync(temporary, data, { mode: 0o600 });
  fs.renameSync(temporary, join(cacheFolder, name));
}

function pruneCaches() {
  const inUse = new Set(Object.values(index.files));
  try {
    for (const name of fs.readdirSync(cacheFolder)) {
      const path = join(cacheFolder, name);
      if (!inUse.has(name.replace('print-', '')) && Date.now() - fs.statSync(path).mtimeMs > KEEP_MS)
        fs.rmSync(path);
    }
  } catch {
    // There is no cache, or another process prunes it too.
  }
}

function readIndex() {
  const indexFile = join(dist, 'index.json');
  if (!fs.existsSync(indexFile)) {
    console.error(`dsh is not built yet. Run "npm run build" in ${join(dist, '..')}.`);
    process.exit(2);
  }
  index ??= JSON.parse(fs.readFileSync(indexFile, 'utf8'));
}

exports.runMain = (argv) => {
  readIndex();
  process.once('exit', saveCaches);
  return loadChunk(index.main).main(argv, {
    save: () => saveCache(scripts.get(index.files[index.main])),
    around: (wrap) => (withCaches = wrap),
  });
};

/** For a program that imports dsh, which writes no cache. */
exports.loadLibrary = (chunk) => {
  readIndex();
  return loadChunk(chunk);
};
