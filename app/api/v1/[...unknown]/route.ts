import { answer } from "@/app/api/serve";
import { Refusal } from "@/lib/model";

function notFound(): Promise<Response> {
  return answer(() =>
    Promise.reject(new Refusal("not-found", "There is no such route. /api/v1/openapi.json lists them.")),
  );
}

export { notFound as DELETE, notFound as GET, notFound as PATCH, notFound as POST, notFound as PUT };
