import { openApiDocument, VERSION } from "@/lib/protocol";

export function GET(): Response {
  return Response.json(openApiDocument(VERSION));
}
