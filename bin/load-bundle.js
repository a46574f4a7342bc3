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
const REFRESH_AFTER_SECONDS = 5 * process.uptime();
const KEEP_MS = 30 * 24 * 60 * 60 * 1000;

const scripts = new Map();
// Many chunks import these, and nothing needs them before the first request or tool call.
const onFirstUse = (id, module) => [id, new Proxy({}, { get: (_, name) => (module ??= require(id))[name] })];
const modules = new Map([onFirstUse('node:child_process'), onFirstUse('node:http')]);
let index;

/** A script holds one or more chunks, and its name is the hash of its content. */
function loadScript(name) {
  const filename = join(dist, name);
  const cachedData = readCache(name);
  const script = new Script(fs.readFileSync(filename, 'latin1'), { filename, cachedData });
  const cachedBytes = script.cachedDataRejected ? 0 : (cachedData?.length ?? 0);
  const module = { exports: {} };
  scripts.set(name, { script, cachedBytes, module });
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
  if (!modules.has(id)) modules.set(id, id.startsWith('./') ? loadChunk(id.slice(2)) : require(id));
  return modules.get(id);
}

function readCache(name) {
  try {
    return fs.readFileSync(join(cacheFolder, name));
  } catch {
    return undefined;
  }
}

function saveCaches() {
  const refresh = process.uptime() > REFRESH_AFTER_SECONDS;
  try {
    for (const [name, { script, cachedBytes }] of scripts) {
      if (cachedBytes && !refresh) continue;
      const data = script.createCachedData();
      if (data.length > cachedBytes * 1.01) writeCache(name, data);
    }
    if (refresh) pruneCaches();
  } catch {
    // A read-only or full home folder costs only speed.
  }
}

function writeCache(name, data) {
  const temporary = join(cacheFolder, `${name}.${process.pid}`);
  fs.mkdirSync(cacheFolder, { recursive: true, mode: 0o700 });
  fs.writeFileSync(temporary, data, { mode: 0o600 });
  fs.renameSync(temporary, join(cacheFolder, name));
}

function pruneCaches() {
  for (const name of fs.readdirSync(cacheFolder)) {
    const path = join(cacheFolder, name);
    if (!scripts.has(name) && Date.now() - fs.statSync(path).mtimeMs > KEEP_MS) fs.rmSync(path);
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

exports.loadMain = () => {
  readIndex();
  process.once('exit', saveCaches);
  return loadChunk(index.main);
};

/** For a program that imports dsh, which writes no cache. */
exports.loadLibrary = (chunk) => {
  readIndex();
  return loadChunk(chunk);
};
