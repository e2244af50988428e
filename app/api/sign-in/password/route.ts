import { answer } from "@/app/api/serve";
import { passwordRequest } from "@/lib/protocol";
import { portal, readJson } from "@/lib/server/facade";

export function POST(request: Request): Promise<Response> {
  return answer(async () => {
    const { secret, password } = await readJson(passwordRequest, request.body, 10_000);
    return { name: await portal().accounts.setPassword(secret, password) };
  });
}
