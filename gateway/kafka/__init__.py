"""Events from Kafka, as OpenLineage's transport writes them: one as the JSON value of each message."""
