// What Ink needs in order to run from a cached CommonJS bundle.
export const inkPlugins = [];
