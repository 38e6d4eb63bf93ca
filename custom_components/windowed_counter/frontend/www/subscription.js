// A websocket subscription that outlasts restarts.
//
// The frontend would renew it once, as soon as the socket is back. The integration has
// often not loaded by then, so this class does the renewing, and tries until it works.

const RETRY_AFTER = 2000;

export class Subscription {
  /** `onLost` hears of each interruption, with the server's error if there is one. */
  constructor(connection, message, onEvent, onLost) {
    this._connection = connection;
    this._message = message;
    this._onEvent = onEvent;
    this._onLost = onLost;
    this._listeners = { ready: () => this._subscribe(), disconnected: () => this._lost() };
    for (const [event, listener] of Object.entries(this._listeners)) {
      connection.addEventListener(event, listener);
    }
    if (connection.connected) this._subscribe();
  }

  close() {
    for (const [event, listener] of Object.entries(this._listeners)) {
      this._connection.removeEventListener(event, listener);
    }
    this._unsubscribe?.().catch(() => {});
    this._forget();
  }

  async _subscribe() {
    this._forget();
    const attempt = (this._attempt = Symbol());
    const isWanted = () => this._attempt === attempt;
    try {
      const unsubscribe = await this._connection.subscribeMessage(
        (event) => isWanted() && this._onEvent(event),
        this._message,
        { resubscribe: false },
      );
      if (isWanted()) this._unsubscribe = unsubscribe;
      else await unsubscribe();
    } catch (error) {
      if (!isWanted()) return;
      const isFinal = ["unauthorized", "invalid_format"].includes(error?.code);
      if (!isFinal && this._connection.connected) {
        this._retry = setTimeout(() => this._subscribe(), RETRY_AFTER);
      }
      this._onLost(error);
    }
  }

  _lost() {
    this._forget();
    this._onLost();
  }

  // A new socket numbers its subscriptions afresh, so an old one must not be ended there.
  _forget() {
    clearTimeout(this._retry);
    this._attempt = this._unsubscribe = undefined;
  }
}
