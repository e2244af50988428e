import { headersOfDownload, portal } from "@/lib/server/facade";

export async function GET({ url }: Request): Promise<Response> {
  const { pathname } = new URL(url);
  const body = (await portal().manual()).attachment(pathname);
  if (!body) return new Response("The manual has no such file.", { status: 404 });
  const name = pathname.split("/").at(-1) ?? "";
  const headers = name.endsWith(".png") ? { "content-type": "image/png" } : headersOfDownload({ name });
  return new Response(body, { headers });
}
