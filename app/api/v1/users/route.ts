import { serve } from "@/app/api/serve";

export const GET = serve("listUsers");
export const POST = serve("createUser");
