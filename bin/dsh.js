#!/usr/bin/env node
'use strict';
// CommonJS, because Node starts it a few milliseconds sooner than a module.

const [major, minor] = process.versions.node.split('.').map(Number);
if (major < 20 || (major === 20 && minor < 19)) {
  console.error(`dsh needs Node 20.19 or newer, and this is ${process.version}. See https://nodejs.org.`);
  process.exit(2);
}

require('./load-bundle.js').runMain(process.argv.slice(2));
