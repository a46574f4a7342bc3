// cosmiconfig ships this class without its types.
import type { CosmiconfigResult, OptionsSync } from 'cosmiconfig';

declare module 'cosmiconfig/dist/ExplorerSync.js' {
  export class ExplorerSync {
    constructor(
      options: Omit<OptionsSync, 'stopDir'> & {
        moduleName: string;
        isMetaConfig: boolean;
        metaConfigFilePath: null;
      },
    );
    load(file: string): CosmiconfigResult;
  }
}
