-- CreateTable
CREATE TABLE "Portal" (
    "id" INTEGER NOT NULL,
    "epoch" INTEGER NOT NULL,
    "sessionSecret" TEXT NOT NULL,
    "poolId" TEXT NOT NULL,
    "lastPurgedId" INTEGER NOT NULL DEFAULT 0,

    CONSTRAINT "Portal_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Purge" (
    "batchId" INTEGER NOT NULL,

    CONSTRAINT "Purge_pkey" PRIMARY KEY ("batchId")
);

-- CreateTable
CREATE TABLE "Deletion" (
    "id" SERIAL NOT NULL,
    "hash" TEXT NOT NULL,

    CONSTRAINT "Deletion_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "User" (
    "name" TEXT NOT NULL,
    "role" TEXT NOT NULL,
    "email" TEXT,
    "sessionEpoch" INTEGER NOT NULL DEFAULT 0,
    "isDisabled" BOOLEAN NOT NULL DEFAULT false,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "User_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "SignIn" (
    "provider" TEXT NOT NULL,
    "subject" TEXT NOT NULL,
    "userName" TEXT NOT NULL,
    "passwordHash" TEXT,

    CONSTRAINT "SignIn_pkey" PRIMARY KEY ("provider","subject")
);

-- CreateTable
CREATE TABLE "PasswordLink" (
    "secretHash" TEXT NOT NULL,
    "userName" TEXT NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "PasswordLink_pkey" PRIMARY KEY ("secretHash")
);

-- CreateTable
CREATE TABLE "ApiToken" (
    "id" SERIAL NOT NULL,
    "userName" TEXT NOT NULL,
    "label" TEXT NOT NULL,
    "secretHash" TEXT NOT NULL,
    "createdAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "ApiToken_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Upload" (
    "userName" TEXT NOT NULL,
    "hash" TEXT NOT NULL,
    "sizeBytes" BIGINT NOT NULL,
    "uploadedAt" TIMESTAMPTZ(3) NOT NULL DEFAULT CURRENT_TIMESTAMP,

    CONSTRAINT "Upload_pkey" PRIMARY KEY ("userName","hash")
);

-- CreateTable
CREATE TABLE "Room" (
    "name" TEXT NOT NULL,
    "policy" JSONB NOT NULL,
    "timeZone" TEXT NOT NULL,
    "parallel" JSONB NOT NULL,
    "energy" JSONB NOT NULL,
    "timetable" JSONB NOT NULL,
    "agentUpdate" JSONB,
    "isRemoved" BOOLEAN NOT NULL,

    CONSTRAINT "Room_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Enrolment" (
    "tokenHash" TEXT NOT NULL,
    "room" TEXT NOT NULL,
    "createdBy" TEXT NOT NULL,
    "usesLeft" INTEGER NOT NULL,
    "expiresAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Enrolment_pkey" PRIMARY KEY ("tokenHash")
);

-- CreateTable
CREATE TABLE "Machine" (
    "name" TEXT NOT NULL,
    "room" TEXT NOT NULL,
    "pilotId" INTEGER,
    "credentialHash" TEXT,
    "enrolledBy" TEXT NOT NULL,
    "admin" TEXT NOT NULL,
    "adminReason" TEXT,
    "resources" JSONB NOT NULL,
    "attributes" JSONB NOT NULL,
    "isolation" TEXT NOT NULL,
    "version" TEXT NOT NULL,
    "adapter" JSONB,
    "sleep" JSONB,
    "failedWakes" INTEGER NOT NULL,
    "setAside" JSONB,
    "lastSeenAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Machine_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Site" (
    "name" TEXT NOT NULL,
    "settings" JSONB NOT NULL,
    "secrets" JSONB NOT NULL,
    "tagPrefix" TEXT NOT NULL,
    "createdBy" TEXT NOT NULL,
    "seen" JSONB,
    "trouble" JSONB,
    "isRemoved" BOOLEAN NOT NULL,

    CONSTRAINT "Site_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Pilot" (
    "id" INTEGER NOT NULL,
    "site" TEXT NOT NULL,
    "state" TEXT NOT NULL,
    "shape" JSONB NOT NULL,
    "isForGangs" BOOLEAN NOT NULL,
    "user" TEXT,
    "tokenHash" TEXT,
    "agents" INTEGER NOT NULL,
    "schedulerId" TEXT,
    "note" TEXT,
    "hasFailed" BOOLEAN NOT NULL,
    "jobs" INTEGER NOT NULL,
    "usefulCoreSeconds" DOUBLE PRECISION NOT NULL,
    "recordedAt" TIMESTAMPTZ(3) NOT NULL,
    "submittedAt" TIMESTAMPTZ(3),
    "startedAt" TIMESTAMPTZ(3),
    "endedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Pilot_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "PilotScript" (
    "pilotId" INTEGER NOT NULL,
    "text" TEXT NOT NULL,

    CONSTRAINT "PilotScript_pkey" PRIMARY KEY ("pilotId")
);

-- CreateTable
CREATE TABLE "Batch" (
    "id" INTEGER NOT NULL,
    "kind" TEXT NOT NULL,
    "workflowId" INTEGER,
    "part" JSONB,
    "owner" TEXT NOT NULL,
    "name" TEXT NOT NULL,
    "folder" TEXT,
    "submissionKey" TEXT,
    "size" INTEGER NOT NULL,
    "counts" JSONB NOT NULL,
    "cursor" INTEGER NOT NULL,
    "rowless" JSONB NOT NULL,
    "edits" JSONB NOT NULL,
    "memo" JSONB NOT NULL,
    "revision" INTEGER NOT NULL,
    "submittedAt" TIMESTAMPTZ(3) NOT NULL,
    "finishedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Batch_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "BatchTemplate" (
    "batchId" INTEGER NOT NULL,
    "template" JSONB NOT NULL,

    CONSTRAINT "BatchTemplate_pkey" PRIMARY KEY ("batchId")
);

-- CreateTable
CREATE TABLE "BatchFile" (
    "batchId" INTEGER NOT NULL,
    "position" INTEGER NOT NULL,
    "path" TEXT NOT NULL,
    "hash" TEXT,
    "sizeBytes" BIGINT NOT NULL,
    "executable" BOOLEAN NOT NULL,

    CONSTRAINT "BatchFile_pkey" PRIMARY KEY ("batchId","position")
);

-- CreateTable
CREATE TABLE "Job" (
    "batchId" INTEGER NOT NULL,
    "index" INTEGER NOT NULL,
    "firstItem" INTEGER NOT NULL,
    "itemCount" INTEGER NOT NULL,
    "state" TEXT NOT NULL,
    "detail" JSONB NOT NULL,
    "cause" TEXT,
    "attempts" INTEGER NOT NULL,
    "starts" INTEGER NOT NULL,
    "failures" INTEGER NOT NULL,
    "evictions" INTEGER NOT NULL,
    "faults" INTEGER NOT NULL,
    "completions" INTEGER NOT NULL,
    "holds" INTEGER NOT NULL,
    "runSeconds" DOUBLE PRECISION NOT NULL,
    "lastExit" JSONB,
    "edits" JSONB NOT NULL,
    "checkpoint" JSONB,
    "machine" TEXT,
    "startedAt" TIMESTAMPTZ(3),
    "changedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Job_pkey" PRIMARY KEY ("batchId","index")
);

-- CreateTable
CREATE TABLE "Attempt" (
    "batchId" INTEGER NOT NULL,
    "index" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "state" TEXT NOT NULL,
    "reason" TEXT,
    "lostSeconds" DOUBLE PRECISION,
    "backfillFor" TEXT,
    "shared" JSONB,
    "queuedAt" TIMESTAMPTZ(3) NOT NULL,
    "assignedAt" TIMESTAMPTZ(3) NOT NULL,
    "startedAt" TIMESTAMPTZ(3),
    "endedAt" TIMESTAMPTZ(3),

    CONSTRAINT "Attempt_pkey" PRIMARY KEY ("batchId","index","number")
);

-- CreateTable
CREATE TABLE "AttemptNode" (
    "batchId" INTEGER NOT NULL,
    "index" INTEGER NOT NULL,
    "attempt" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "machine" TEXT NOT NULL,
    "room" TEXT NOT NULL,
    "resources" JSONB NOT NULL,
    "ranks" INTEGER,
    "assignedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "AttemptNode_pkey" PRIMARY KEY ("batchId","index","attempt","number")
);

-- CreateTable
CREATE TABLE "Output" (
    "id" BIGSERIAL NOT NULL,
    "batchId" INTEGER NOT NULL,
    "index" INTEGER NOT NULL,
    "item" INTEGER NOT NULL,
    "role" TEXT NOT NULL,
    "path" TEXT NOT NULL,
    "destination" TEXT,
    "hash" TEXT NOT NULL,
    "sizeBytes" BIGINT NOT NULL,
    "executable" BOOLEAN NOT NULL,
    "content" BYTEA,

    CONSTRAINT "Output_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Node" (
    "workflowId" INTEGER NOT NULL,
    "number" INTEGER NOT NULL,
    "scope" INTEGER,
    "spec" JSONB NOT NULL,
    "state" TEXT NOT NULL,
    "step" TEXT NOT NULL,
    "batchId" INTEGER,
    "jobBatchId" INTEGER,
    "retriesUsed" INTEGER NOT NULL,
    "results" JSONB NOT NULL,
    "reason" TEXT,

    CONSTRAINT "Node_pkey" PRIMARY KEY ("workflowId","number")
);

-- CreateTable
CREATE TABLE "Event" (
    "id" BIGSERIAL NOT NULL,
    "batchId" INTEGER NOT NULL,
    "index" INTEGER,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "what" JSONB NOT NULL,

    CONSTRAINT "Event_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Mail" (
    "id" SERIAL NOT NULL,
    "batchId" INTEGER NOT NULL,
    "to" TEXT,
    "occasion" TEXT NOT NULL,

    CONSTRAINT "Mail_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Rule" (
    "name" TEXT NOT NULL,
    "value" JSONB,

    CONSTRAINT "Rule_pkey" PRIMARY KEY ("name")
);

-- CreateTable
CREATE TABLE "Share" (
    "user" TEXT NOT NULL,
    "factor" DOUBLE PRECISION NOT NULL,
    "group" TEXT,
    "maxCores" INTEGER,
    "maxOpenJobs" INTEGER,
    "maxStorageMiB" INTEGER,
    "recentCores" DOUBLE PRECISION NOT NULL,
    "totalCoreSeconds" DOUBLE PRECISION NOT NULL,
    "firstUsedAt" TIMESTAMPTZ(3),
    "countedAt" TIMESTAMPTZ(3) NOT NULL,

    CONSTRAINT "Share_pkey" PRIMARY KEY ("user")
);

-- CreateTable
CREATE TABLE "Application" (
    "id" SERIAL NOT NULL,
    "owner" TEXT NOT NULL,
    "definition" JSONB NOT NULL,
    "files" JSONB NOT NULL,
    "sharing" JSONB NOT NULL,

    CONSTRAINT "Application_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Audit" (
    "id" SERIAL NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "admin" TEXT NOT NULL,
    "action" TEXT NOT NULL,
    "target" TEXT,
    "detail" TEXT NOT NULL,

    CONSTRAINT "Audit_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Sample" (
    "span" TEXT NOT NULL,
    "at" TIMESTAMPTZ(3) NOT NULL,
    "figures" JSONB NOT NULL,

    CONSTRAINT "Sample_pkey" PRIMARY KEY ("span","at")
);

-- CreateTable
CREATE TABLE "MatlabRun" (
    "id" SERIAL NOT NULL,
    "owner" TEXT NOT NULL,
    "submissionKey" TEXT,
    "settings" JSONB NOT NULL,
    "target" JSONB NOT NULL,
    "files" JSONB NOT NULL,
    "batches" JSONB NOT NULL,
    "fault" TEXT,
    "isOpen" BOOLEAN NOT NULL,

    CONSTRAINT "MatlabRun_pkey" PRIMARY KEY ("id")
);

-- CreateTable
CREATE TABLE "Habits" (
    "room" TEXT NOT NULL,
    "tallies" JSONB NOT NULL,

    CONSTRAINT "Habits_pkey" PRIMARY KEY ("room")
);

-- CreateTable
CREATE TABLE "Ledger" (
    "day" TIMESTAMPTZ(3) NOT NULL,
    "room" TEXT NOT NULL,
    "batchId" INTEGER NOT NULL,
    "user" TEXT NOT NULL,
    "usefulHours" DOUBLE PRECISION NOT NULL,
    "evictedHours" DOUBLE PRECISION NOT NULL,
    "idleHours" DOUBLE PRECISION NOT NULL,
    "asleepHours" DOUBLE PRECISION NOT NULL,

    CONSTRAINT "Ledger_pkey" PRIMARY KEY ("day","room","batchId")
);

-- CreateIndex
CREATE INDEX "SignIn_userName_idx" ON "SignIn"("userName");

-- CreateIndex
CREATE UNIQUE INDEX "PasswordLink_userName_key" ON "PasswordLink"("userName");

-- CreateIndex
CREATE UNIQUE INDEX "ApiToken_secretHash_key" ON "ApiToken"("secretHash");

-- CreateIndex
CREATE INDEX "ApiToken_userName_idx" ON "ApiToken"("userName");

-- CreateIndex
CREATE INDEX "Pilot_site_id_idx" ON "Pilot"("site", "id");

-- CreateIndex
CREATE INDEX "Pilot_state_idx" ON "Pilot"("state");

-- CreateIndex
CREATE INDEX "Pilot_endedAt_idx" ON "Pilot"("endedAt");

-- CreateIndex
CREATE INDEX "Batch_workflowId_idx" ON "Batch"("workflowId");

-- CreateIndex
CREATE INDEX "Batch_owner_id_idx" ON "Batch"("owner", "id");

-- CreateIndex
CREATE INDEX "Batch_finishedAt_idx" ON "Batch"("finishedAt");

-- CreateIndex
CREATE INDEX "Batch_submittedAt_idx" ON "Batch"("submittedAt");

-- CreateIndex
CREATE INDEX "Job_batchId_state_index_idx" ON "Job"("batchId", "state", "index") WHERE (state <> 'succeeded');

-- CreateIndex
CREATE INDEX "Attempt_endedAt_idx" ON "Attempt"("endedAt");

-- CreateIndex
CREATE INDEX "AttemptNode_machine_assignedAt_idx" ON "AttemptNode"("machine", "assignedAt");

-- CreateIndex
CREATE INDEX "Output_batchId_id_idx" ON "Output"("batchId", "id");

-- CreateIndex
CREATE INDEX "Output_batchId_index_idx" ON "Output"("batchId", "index");

-- CreateIndex
CREATE INDEX "Event_batchId_id_idx" ON "Event"("batchId", "id");

-- CreateIndex
CREATE INDEX "Event_batchId_index_idx" ON "Event"("batchId", "index");

-- CreateIndex
CREATE INDEX "Audit_target_id_idx" ON "Audit"("target", "id");

-- CreateIndex
CREATE INDEX "MatlabRun_isOpen_idx" ON "MatlabRun"("isOpen");

-- CreateIndex
CREATE UNIQUE INDEX "MatlabRun_owner_submissionKey_key" ON "MatlabRun"("owner", "submissionKey");

-- AddForeignKey
ALTER TABLE "SignIn" ADD CONSTRAINT "SignIn_userName_fkey" FOREIGN KEY ("userName") REFERENCES "User"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "PasswordLink" ADD CONSTRAINT "PasswordLink_userName_fkey" FOREIGN KEY ("userName") REFERENCES "User"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "ApiToken" ADD CONSTRAINT "ApiToken_userName_fkey" FOREIGN KEY ("userName") REFERENCES "User"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Upload" ADD CONSTRAINT "Upload_userName_fkey" FOREIGN KEY ("userName") REFERENCES "User"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Enrolment" ADD CONSTRAINT "Enrolment_room_fkey" FOREIGN KEY ("room") REFERENCES "Room"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Pilot" ADD CONSTRAINT "Pilot_site_fkey" FOREIGN KEY ("site") REFERENCES "Site"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "PilotScript" ADD CONSTRAINT "PilotScript_pilotId_fkey" FOREIGN KEY ("pilotId") REFERENCES "Pilot"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Batch" ADD CONSTRAINT "Batch_owner_fkey" FOREIGN KEY ("owner") REFERENCES "User"("name") ON DELETE RESTRICT ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "BatchTemplate" ADD CONSTRAINT "BatchTemplate_batchId_fkey" FOREIGN KEY ("batchId") REFERENCES "Batch"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "BatchFile" ADD CONSTRAINT "BatchFile_batchId_fkey" FOREIGN KEY ("batchId") REFERENCES "Batch"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Job" ADD CONSTRAINT "Job_batchId_fkey" FOREIGN KEY ("batchId") REFERENCES "Batch"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Attempt" ADD CONSTRAINT "Attempt_batchId_index_fkey" FOREIGN KEY ("batchId", "index") REFERENCES "Job"("batchId", "index") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "AttemptNode" ADD CONSTRAINT "AttemptNode_batchId_index_attempt_fkey" FOREIGN KEY ("batchId", "index", "attempt") REFERENCES "Attempt"("batchId", "index", "number") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Output" ADD CONSTRAINT "Output_batchId_index_fkey" FOREIGN KEY ("batchId", "index") REFERENCES "Job"("batchId", "index") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Node" ADD CONSTRAINT "Node_workflowId_fkey" FOREIGN KEY ("workflowId") REFERENCES "Batch"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Event" ADD CONSTRAINT "Event_batchId_fkey" FOREIGN KEY ("batchId") REFERENCES "Batch"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Mail" ADD CONSTRAINT "Mail_batchId_fkey" FOREIGN KEY ("batchId") REFERENCES "Batch"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Share" ADD CONSTRAINT "Share_user_fkey" FOREIGN KEY ("user") REFERENCES "User"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "Application" ADD CONSTRAINT "Application_owner_fkey" FOREIGN KEY ("owner") REFERENCES "User"("name") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "MatlabRun" ADD CONSTRAINT "MatlabRun_owner_fkey" FOREIGN KEY ("owner") REFERENCES "User"("name") ON DELETE CASCADE ON UPDATE CASCADE;
