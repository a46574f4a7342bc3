// Every command of `dsh`: its syntax, its help, and where its action is. The actions load on use.
import { Argument, Option, type Command } from 'commander';
import { collect, wholeNumber, type SharedOptions } from './options.ts';
import { resume, run } from './run.ts';

/** It may give the exit code, which is otherwise 0. */
type Action = (words: string[], options: SharedOptions) => Promise<number> | Promise<void>;

export interface CommandSpec {
  about: string;
  syntax?: (command: Command) => unknown;
  /** What its help ends with. A group shows the first of each of its commands. */
  examples?: string[];
  load?: () => Action | Promise<Action>;
  /** By name and arguments. */
  commands?: Record<string, CommandSpec>;
  /** It runs when its group is given no command. */
  isDefault?: boolean;
}

const listing = (command: Command) =>
  command
    .option('--all', "every folder's sessions")
    .option('--json', 'print a JSON array')
    .option('--limit <n>', 'how many to print (default 50); 0 for all', wholeNumber(0));

const sessions: CommandSpec['commands'] = {
  list: {
    about: "this folder's sessions, newest first",
    syntax: listing,
    examples: ['dsh sessions list --all'],
    load: async () => (await import('./sessions.ts')).list,
  },
  'search <words...>': {
    about: 'find sessions by their titles, messages and changed paths',
    syntax: listing,
    examples: ['dsh sessions search cart total'],
    load: async () => (await import('./sessions.ts')).search,
  },
  'show [id]': {
    about: 'print a transcript; the newest by default',
    syntax: (command) => command.option('--json', 'print a JSON object'),
    examples: ['dsh sessions show "fix the cart"'],
    load: async () => (await import('./sessions.ts')).show,
  },
  'export [id]': {
    about: 'print a whole session as a document',
    syntax: (command) => command.option('--format <name>', 'markdown (default), html or jsonl'),
    examples: ['dsh sessions export --format html > session.html'],
    load: async () => (await import('./sessions.ts')).exportSession,
  },
  'rename <id> <title...>': {
    about: 'give a session another title',
    examples: ['dsh sessions rename "fix the cart" Rounding of totals'],
    load: async () => (await import('./sessions.ts')).rename,
  },
  'delete <id...>': {
    about: 'delete sessions for good',
    examples: ['dsh sessions delete "Rounding of totals"'],
    load: async () => (await import('./sessions.ts')).remove,
  },
};

const withScope = (command: Command) =>
  command.addOption(
    new Option('-s, --scope <scope>', "your own config, or this folder's").choices(['user', 'project']),
  );

const mcp: CommandSpec['commands'] = {
  'add <name> <url|command...>': {
    about: 'add a server by its URL, or by its command after "--"',
    syntax: (command) =>
      withScope(command)
        .option('-e, --env <NAME=value>', 'a variable for its command; repeatable', collect)
        .option('-H, --header <"Name: value">', 'a header for its URL; repeatable', collect)
        .addOption(
          new Option('-t, --transport <type>', 'only sse needs naming').choices(['stdio', 'http', 'sse']),
        )
        .showHelpAfterError(
          'Put "--" before a command that has options. "dsh mcp add --help" shows examples.',
        ),
    examples: [
      'dsh mcp add files -- npx -y @modelcontextprotocol/server-filesystem .',
      'dsh mcp add tracker https://mcp.example.com/mcp',
    ],
    load: async () => (await import('./mcp.ts')).add,
  },
  'remove <name>': {
    about: 'remove a server from the config, with its tokens',
    syntax: withScope,
    examples: ['dsh mcp remove tracker'],
    load: async () => (await import('./mcp.ts')).remove,
  },
  list: {
    about: 'connect to each server, and show how that went',
    isDefault: true,
    syntax: (command) => command.option('--json', 'print a JSON array'),
    examples: ['dsh mcp list'],
    load: async () => (await import('./mcp.ts')).list,
  },
  'login <name>': {
    about: 'authorise dsh at a remote server, in a browser',
    examples: ['dsh mcp login tracker'],
    load: async () => (await import('./mcp.ts')).login,
  },
  'logout <name>': {
    about: "forget a remote server's tokens",
    examples: ['dsh mcp logout tracker'],
    load: async () => (await import('./mcp.ts')).logout,
  },
};

const withProject = (command: Command) =>
  command.option('--project', "in this folder's .dsh, and not for every project");

const plugin: CommandSpec['commands'] = {
  'add <source>': {
    about: 'install from a path, a git URL or npm',
    syntax: (command) =>
      withProject(command)
        .option('--name <name>', 'install it under this name')
        .option('--link', 'link to a path and not copy it, so that edits there take effect')
        .option('--force', 'replace an installed one of that name')
        .option('--run-scripts', 'run the install scripts of the package and its dependencies'),
    examples: ['dsh plugin add ./hello.ts', 'dsh plugin add https://example.com/team/plugins.git'],
    load: async () => (await import('./plugin-add.ts')).add,
  },
  'remove <name>': {
    about: 'take one out of plugins/',
    syntax: withProject,
    examples: ['dsh plugin remove hello'],
    load: async () => (await import('./plugin.ts')).remove,
  },
  list: {
    about: 'show what is installed',
    isDefault: true,
    examples: ['dsh plugin list'],
    load: async () => (await import('./plugin.ts')).list,
  },
  'new <name>': {
    about: 'write a plugin with one tool, to start from',
    syntax: withProject,
    examples: ['dsh plugin new hello --project'],
    load: async () => (await import('./plugin.ts')).create,
  },
};

const log: CommandSpec['commands'] = {
  'verify [id]': {
    about: 'compare every request with its recorded hashes; the newest session by default',
    examples: ['dsh log verify'],
    load: async () => (await import('./log.ts')).verify,
  },
  'request [id]': {
    about: 'print the body of one request, byte for byte',
    syntax: (command) =>
      command.requiredOption('--step <n>', 'which request, counted from 1', wholeNumber(1)),
    examples: ['dsh log request --step 1'],
    load: async () => (await import('./log.ts')).printRequest,
  },
};

const permissions: CommandSpec['commands'] = {
  list: {
    about: 'print the saved rules',
    isDefault: true,
    examples: ['dsh permissions list'],
    load: async () => (await import('./permissions.ts')).list,
  },
  'remove <rule>': {
    about: 'ask again about what a saved rule covers',
    examples: ['dsh permissions remove "network(npm install *)"'],
    load: async () => (await import('./permissions.ts')).remove,
  },
};

/** Commander would repeat a stray argument in its error, and here that is likely a key. */
const withAnyWords = (command: Command) => command.allowUnknownOption().allowExcessArguments();

export const DSH: CommandSpec = {
  about: 'A coding agent in your terminal. Its commands run in a sandbox.',
  syntax: (command) => command.argument('[prompt...]', 'a task to start with'),
  examples: [
    'dsh                              # start a session in this folder',
    'dsh -p "fix the failing test"    # run one turn and print the answer',
    'git diff | dsh -p "review this"  # add piped input to the task',
    'dsh -c                           # continue the newest session',
  ],
  load: () => run,
};

export const COMMANDS: Record<string, CommandSpec> = {
  'resume [id] [prompt...]': {
    about: 'continue a session, by its id, its title or the start of either, or pick one',
    examples: ['dsh resume', 'dsh resume "fix the cart" --fork -p "try it another way"'],
    load: () => resume,
  },
  sessions: { about: 'list, search, show, export, rename or delete sessions', commands: sessions },
  mcp: { about: 'add, remove, list or log in to MCP servers', commands: mcp },
  plugin: { about: 'add, remove, list or create plugins and bundles', commands: plugin },
  'rewind [id]': {
    about: "undo the last turns of a session, by default of this folder's newest",
    syntax: (command) =>
      command
        .option('--turns <n>', 'how many; 1 by default', wholeNumber(1))
        .option('--files', 'only the files')
        .option('--conversation', 'only the conversation')
        .option('--skip <path...>', 'leave these files as they are')
        .option('--include <path...>', 'undo these too, although the change may be yours')
        .option('--dry-run', 'show what would happen')
        .option('--undo', 'reverse the last rewind'),
    examples: ['dsh rewind --dry-run', 'dsh rewind --turns 2 --files'],
    load: async () => (await import('./rewind.ts')).rewind,
  },
  acp: {
    about: 'serve an editor on stdio, in the Agent Client Protocol',
    syntax: (command) =>
      command.option('--login', "store a provider's key instead, as an editor asks when there is none"),
    examples: ['dsh acp --permission read-only'],
    load: async () => (await import('./acp.ts')).acp,
  },
  demo: {
    about: 'watch a scripted model fix a bug; needs no key and no network',
    examples: ['dsh demo'],
    load: async () => (await import('./demo.ts')).demo,
  },
  trust: {
    about: "review and trust this folder's config and plugins",
    syntax: (command) =>
      command.option('--revoke', 'stop trusting it').option('--yes', 'trust it without asking'),
    examples: ['dsh trust', 'dsh trust --revoke'],
    load: async () => (await import('./trust.ts')).trust,
  },
  sandbox: {
    about: 'run a command as the agent would, with the grants that --allow names',
    syntax: (command) =>
      command
        .usage('[options] -- command...')
        .argument('[command...]', 'a program and its arguments, or one line for the shell'),
    examples: ['dsh sandbox -- npm test', 'dsh sandbox --allow network -- npm install'],
    load: async () => (await import('./sandbox.ts')).sandbox,
  },
  doctor: {
    about: 'check the set-up, and name a remedy for each finding',
    examples: ['dsh doctor'],
    load: async () => (await import('./doctor.ts')).doctor,
  },
  log: { about: "rebuild a session's model requests from its log", commands: log },
  'login [provider]': {
    about: "store a provider's key, which is typed or piped in",
    syntax: withAnyWords,
    examples: ['dsh login', 'dsh login deepseek < key.txt'],
    load: async () => (await import('./login.ts')).login,
  },
  'logout [provider]': {
    about: "remove a provider's stored key",
    syntax: withAnyWords,
    examples: ['dsh logout deepseek'],
    load: async () => (await import('./login.ts')).logout,
  },
  'models [provider]': {
    about: 'list the models with their prices; name a provider to ask its server',
    syntax: (command) => command.option('--json', 'print them as JSON'),
    examples: ['dsh models', 'dsh models ollama'],
    load: async () => (await import('./models.ts')).models,
  },
  permissions: {
    about: 'list or remove the rules that "always" saved for this folder',
    commands: permissions,
  },
  completion: {
    about: 'print the script that completes commands, options and sessions in bash, zsh or fish',
    syntax: (command) => command.addArgument(new Argument('<shell>').choices(['bash', 'zsh', 'fish'])),
    examples: [
      'eval "$(dsh completion bash)"  # in ~/.bashrc',
      'eval "$(dsh completion zsh)"   # in ~/.zshrc',
      'dsh completion fish | source   # in ~/.config/fish/config.fish',
    ],
    load: async () => (await import('./completion.ts')).printScript,
  },
};
