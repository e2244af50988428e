import { serve } from "@/app/api/serve";

export const GET = serve("getStorage");
