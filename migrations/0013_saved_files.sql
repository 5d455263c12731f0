CREATE TABLE "saved_files" (
	"path" text NOT NULL,
	"connection" text NOT NULL,
	"fingerprint" text NOT NULL,
	CONSTRAINT "saved_files_path_fingerprint_connection_pk" PRIMARY KEY("path","fingerprint","connection")
);
