// JSON-RPC 2.0 in both directions, one message a line.
import { addAbortSignal } from 'node:stream';
import {
  createJSONRPCErrorResponse as errorResponse,
  isJSONRPCResponse,
  JSONRPCClient,
  JSONRPCErrorCode,
  JSONRPCServer,
  type JSONRPCRequest,
} from 'json-rpc-2.0';
import { codeOf, messageOf } from '../../../util/errors.ts';
import { claimStdout, messagesIn } from '../../../util/stdio.ts';

/** The first of the codes that JSON-RPC leaves to servers. The error's `data.code` says more. */
const SERVER_ERROR = -32000;
const { InvalidParams, MethodNotFound } = JSONRPCErrorCode;

type Methods = Record<string, (params: unknown) => unknown>;

export class Peer {
  readonly #stdout = claimStdout();
  readonly #server = new JSONRPCServer({ errorListener: () => undefined });
  readonly #client = new JSONRPCClient((message) => this.#stdout.send(message));
  readonly #answering = new Set<PromiseLike<void>>();
  #lastId = 0;

  notify(method: string, params: object): void {
    this.#client.notify(method, params);
  }

  /** When `signal` aborts, it rejects, and the client is told that no answer is needed. */
  async request(method: string, params: object, signal: AbortSignal): Promise<unknown> {
    const id = ++this.#lastId;
    const withdraw = () => {
      this.notify('withdrawn', { id });
      this.#client.receive(errorResponse(id, SERVER_ERROR, 'Interrupted.'));
    };
    signal.addEventListener('abort', withdraw);
    const response = await this.#client.requestAdvanced({ jsonrpc: '2.0', id, method, params });
    signal.removeEventListener('abort', withdraw);
    if (response.error) throw new Error(response.error.message);
    return response.result;
  }

  /** Resolves when the client has gone or `signal` has aborted, `close` has run, and every request has its answer. */
  async serve(methods: Methods, signal: AbortSignal, close: () => Promise<void>): Promise<void> {
    const known = Object.keys(methods).join(', ');
    for (const [name, method] of Object.entries(methods)) this.#server.addMethod(name, method);
    this.#server.mapErrorToJSONRPCErrorResponse = (id, error: unknown) => {
      const code = codeOf(error) ?? 'INTERNAL';
      return errorResponse(id, code === 'BAD_PARAMS' ? InvalidParams : SERVER_ERROR, messageOf(error), {
        code,
      });
    };
    this.#server.handleMethodNotFound = ({ id, method }) =>
      Promise.resolve(
        id === undefined
          ? null
          : errorResponse(id, MethodNotFound, `There is no method "${method}". There are: ${known}.`),
      );
    const ended = AbortSignal.any([signal, this.#stdout.closed]);
    try {
      for await (const message of messagesIn(addAbortSignal(ended, process.stdin), this.#stdout))
        this.#receive(message);
    } catch (error) {
      if (!ended.aborted) throw error;
    } finally {
      await close();
      await Promise.all(this.#answering);
      await this.#stdout.flush();
    }
  }

  #receive(message: object): void {
    if (isJSONRPCResponse(message)) {
      this.#client.receive(message);
      return;
    }
    const answering = this.#server.receive(message as JSONRPCRequest).then((response) => {
      this.#answering.delete(answering);
      if (response) this.#stdout.send(response);
    });
    this.#answering.add(answering);
  }
}
