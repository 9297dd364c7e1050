from tests.lineage.conftest import ask as ask
