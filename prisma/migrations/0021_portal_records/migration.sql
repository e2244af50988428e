-- CreateTable
CREATE TABLE "PortalRecord" (
    "name" TEXT NOT NULL,
    "value" JSONB NOT NULL,

    CONSTRAINT "PortalRecord_pkey" PRIMARY KEY ("name")
);
