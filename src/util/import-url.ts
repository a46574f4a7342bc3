/** Imports a module that is not part of the bundle. The build swaps this file for the loader's import(). */
export const importUrl = (url: string): Promise<unknown> => import(/* @vite-ignore */ url);
