import NextAuth, { type AuthOptions, type User } from "next-auth";
import Credentials from "next-auth/providers/credentials";
import type { NextRequest } from "next/server";
import { isRefusal } from "@/lib/model";
import { signInRequest } from "@/lib/protocol";
import { CLIENT_ADDRESS_HEADER, parseWith, portal } from "@/lib/server/facade";

type SignedIn = User & { sessionEpoch?: number };

/** The page shows the message of whatever is thrown here. */
async function authorise(credentials: unknown, address: string): Promise<SignedIn> {
  try {
    const { name, password } = parseWith(signInRequest, credentials);
    const user = await portal().accounts.signIn(name, password, address);
    return { id: user.name, name: user.name, sessionEpoch: user.sessionEpoch };
  } catch (error) {
    if (isRefusal(error)) throw error;
    portal().logError(error);
    throw new Error("The portal went wrong. Its log has the cause.", { cause: error });
  }
}

function optionsFor(request: NextRequest): AuthOptions {
  const address = request.headers.get(CLIENT_ADDRESS_HEADER) ?? "";
  return {
    secret: portal().sessionSecret,
    session: { strategy: "jwt", maxAge: 14 * 24 * 3_600 },
    pages: { signIn: "/sign-in", error: "/sign-in" },
    providers: [
      Credentials({
        credentials: { name: {}, password: {} },
        authorize: (credentials) => authorise(credentials, address),
      }),
    ],
    callbacks: {
      jwt: ({ token, user }) => (user ? { ...token, sessionEpoch: (user as SignedIn).sessionEpoch } : token),
    },
  };
}

function handle(request: NextRequest, context: { params: Promise<{ nextauth: string[] }> }): Promise<Response> {
  // Anyone may call this, and next-auth reads the whole body.
  const isSmall = request.method === "GET" || Number(request.headers.get("content-length") ?? Infinity) <= 20_000;
  if (!isSmall) return Promise.resolve(new Response(null, { status: 413 }));
  return NextAuth(request, context, optionsFor(request)) as Promise<Response>;
}

export { handle as GET, handle as POST };
