import { serve } from "@/app/api/serve";

export const GET = serve("listTokens");
export const POST = serve("createToken");
