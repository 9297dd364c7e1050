"""What users declare rather than jobs report: schemas, and the datasets that are registered to them."""
