// Keys and certificates, as admins paste them.

import { createPrivateKey, type KeyObject, X509Certificate } from "node:crypto";
import { invalid, type SiteAccess, type SiteSecrets } from "@/lib/model";

const PEM_BLOCK = /-----BEGIN ([A-Z0-9 ]+)-----([A-Za-z0-9+/=\s]*)-----END \1-----/g;

/**
 * The text's blocks, laid out afresh. Pasting indents them, changes their line ends or turns those into spaces, and
 * OpenSSH and OpenSSL read only the plain form.
 */
export const tidyPem = (text: string): string =>
  [...text.matchAll(PEM_BLOCK)]
    .map(([, label = "", body = ""]) => {
      const lines = body.replace(/\s/g, "").replace(/.{1,64}/g, "$&\n");
      return `-----BEGIN ${label}-----\n${lines}-----END ${label}-----\n`;
    })
    .join("");

/** SSH's binary form is a run of fields, each after its length. Gives `undefined` if the last is cut short. */
function fieldsOf(bytes: Buffer): Buffer[] | undefined {
  const fields: Buffer[] = [];
  for (let at = 0; at < bytes.length;) {
    const end = at + 4 > bytes.length ? Infinity : at + 4 + bytes.readUInt32BE(at);
    if (end > bytes.length) return undefined;
    fields.push(bytes.subarray(at + 4, end));
    at = end;
  }
  return fields;
}

const HOST_KEY = /(?<!\S)(ssh-ed25519|ssh-rsa|ecdsa-sha2-nistp(?:256|384|521))\s+([A-Za-z0-9+/]+=*)(?!\S)/g;
const BEST_FIRST = ["ssh-ed25519", "ecdsa", "ssh-rsa"];

/** Gives "type base64" from a line of `known_hosts` or a `.pub` file, or the best of the keys that ssh-keyscan lists. */
export function hostKeyIn(text: string): string {
  // Comments and the lines that mark a key as revoked or as an authority's. ssh-keyscan's own comments may have keys
  // after them, where pasting has joined the lines.
  const lines = text.split(/[\r\n]/).filter((line) => !/^\s*(@|#(?! \S+ SSH-))/.test(line));
  const keys = [...lines.join("\n").matchAll(HOST_KEY)].flatMap(([, type, base64 = ""]) => {
    const fields = fieldsOf(Buffer.from(base64, "base64"));
    const isWhole = fields?.length === (type === "ssh-ed25519" ? 2 : 3) && fields[0]?.toString() === type;
    return isWhole ? [`${type} ${base64}`] : [];
  });
  const [best] = BEST_FIRST.flatMap((type) => keys.filter((key) => key.startsWith(type)));
  if (!best)
    throw invalid('The host key must be a whole line as ssh-keyscan prints it, such as "ssh-ed25519 AAAA...".');
  return best;
}

export function checkSecrets(access: SiteAccess, { sshKey, certificate, token }: SiteSecrets): void {
  if (access.by === "ssh") checkSshKey(sshKey ?? "");
  if (access.by !== "rest") return;
  if (!certificate?.trim() && !token?.trim())
    throw invalid("An ARC site needs a certificate with its key, or a token.");
  if (certificate?.trim()) checkCertificate(certificate);
  if (token?.trim() && !/^[\w.~+/-]+=*$/.test(token.trim()))
    throw invalid('The token must be one word, without "Bearer" before it.');
}

const OPENSSH_KEY = /^-----BEGIN OPENSSH PRIVATE KEY-----\n([A-Za-z0-9+/=\n]+)-----END OPENSSH PRIVATE KEY-----\n$/;
const OPENSSH_MAGIC = "openssh-key-v1\0";
const hasPassphrase = (what: string): Error => invalid(`${what} has a passphrase. The portal needs one without.`);

function checkSshKey(pem: string): void {
  if (pem.trim() === "") throw invalid("A site that is reached by ssh needs a private key.");
  const base64 = OPENSSH_KEY.exec(tidyPem(pem))?.[1];
  if (base64 === undefined) return void privateKeyIn(pem, "The ssh key");
  const bytes = Buffer.from(base64, "base64").subarray(OPENSSH_MAGIC.length);
  // The cipher, the key derivation and its options come first, and then a bare count of keys.
  const plain = Buffer.from("\0\0\0\x04none\0\0\0\x04none\0\0\0\0\0\0\0\x01");
  if (bytes.includes("bcrypt")) throw hasPassphrase("The ssh key");
  if (!bytes.subarray(0, plain.length).equals(plain) || fieldsOf(bytes.subarray(plain.length))?.length !== 2)
    throw invalid("The ssh key is damaged. Give the whole of its file.");
}

function privateKeyIn(pem: string, what: string): KeyObject {
  if (/(-----BEGIN |Proc-Type: 4,)ENCRYPTED/.test(pem)) throw hasPassphrase(what);
  try {
    return createPrivateKey(tidyPem(pem));
  } catch {
    throw invalid(`${what} cannot be read. Give the private key, from its BEGIN line to its END line.`);
  }
}

export function certificateIn(pem: string, what: string): X509Certificate {
  try {
    return new X509Certificate(tidyPem(pem));
  } catch {
    throw invalid(`${what} cannot be read. Give it in PEM form, from its BEGIN line to its END line.`);
  }
}

function checkCertificate(pem: string): void {
  const certificate = certificateIn(pem, "The certificate");
  if (!certificate.checkPrivateKey(privateKeyIn(pem, "The certificate's key")))
    throw invalid("The private key is not the certificate's own.");
}
