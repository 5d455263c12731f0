// A real mail server on loopback. It has no mailbox for `gone@`.
import { simpleParser } from "mailparser";
import { SMTPServer } from "smtp-server";
import { listenOnLoopback } from "./slack.ts";

export async function startMail() {
  const createSmtpError = (responseCode: number) => Object.assign(new Error("No"), { responseCode });
  const mail = {
    inbox: [],
    isDown: false,
    /** By address: the response codes for its next `RCPT TO` commands. */
    recipientResponses: new Map<string, number[]>(),
    /** Returns the response code that rejects a complete message, or undefined to accept it. */
    inspectMessage: undefined as ((message) => number | undefined | Promise<number | undefined>) | undefined,
  };
  const server = new SMTPServer({
    disabledCommands: ["STARTTLS", "AUTH"],
    disableReverseLookup: true,
    onConnect: (_session, done) => done(mail.isDown ? createSmtpError(421) : null),
    onRcptTo({ address }, _session, done) {
      const responseCode = address.startsWith("gone@") ? 550 : mail.recipientResponses.get(address)?.shift();
      done(responseCode ? createSmtpError(responseCode) : null);
    },
    onData(stream, { envelope }, done) {
      const recipients = envelope.rcptTo.map(({ address }) => address);
      // A sender can be killed halfway through a message.
      simpleParser(stream).then(async (message) => {
        const responseCode = await mail.inspectMessage?.(message);
        if (responseCode) return done(createSmtpError(responseCode));
        mail.inbox.push({ ...message, recipients });
        done();
      }, done);
    },
  });
  // A sender that is killed resets its socket.
  server.on("error", () => {});
  return Object.assign(mail, {
    url: (await listenOnLoopback(server.server)).replace("http", "smtp"),
    to: (address: string) => mail.inbox.filter(({ recipients }) => recipients.includes(address)),
    close: () => new Promise((resolve) => server.close(resolve)),
  });
}
