import { serve } from "@/app/api/serve";

export const GET = serve("getApplication");
export const PUT = serve("replaceApplication");
export const DELETE = serve("deleteApplication");
