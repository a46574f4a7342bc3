// Config names a secret, and this service finds its value at the moment of use.

export interface Credentials {
  resolve(name: string): string | undefined;
}

declare module '../kernel/declarations.ts' {
  interface Services {
    credentials: Credentials;
  }
}
