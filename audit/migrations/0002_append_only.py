"""Has the database itself refuse to rewrite history, whichever program asks."""

from django.db import migrations

GUARDS = """
CREATE FUNCTION audit_refuse() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE EXCEPTION '% on % is refused: receipts are append-only', TG_OP, TG_TABLE_NAME
        USING ERRCODE = 'restrict_violation';
END $$;

CREATE TRIGGER never_changed BEFORE UPDATE OR DELETE ON audit_receipt
    FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse();

CREATE TRIGGER begins_empty BEFORE INSERT ON audit_chain
    FOR EACH ROW WHEN (NEW.length <> 0 OR NEW.head <> '' OR NEW.sealed <> 0) EXECUTE FUNCTION audit_refuse();
CREATE TRIGGER only_grows BEFORE UPDATE ON audit_chain
    FOR EACH ROW WHEN (
        NEW.length < OLD.length OR (NEW.length = OLD.length AND NEW.head <> OLD.head)
        OR NEW.name <> OLD.name OR NEW.issuer <> OLD.issuer
    ) EXECUTE FUNCTION audit_refuse();
CREATE TRIGGER never_deleted BEFORE DELETE ON audit_chain FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse();

CREATE TRIGGER only_erased BEFORE UPDATE ON audit_content
    FOR EACH ROW WHEN (NEW.data <> '' OR NEW.id <> OLD.id OR NEW.chain_id <> OLD.chain_id)
    EXECUTE FUNCTION audit_refuse();
CREATE TRIGGER never_deleted BEFORE DELETE ON audit_content FOR EACH STATEMENT EXECUTE FUNCTION audit_refuse();

CREATE TRIGGER never_emptied BEFORE TRUNCATE ON audit_receipt EXECUTE FUNCTION audit_refuse();
CREATE TRIGGER never_emptied BEFORE TRUNCATE ON audit_chain EXECUTE FUNCTION audit_refuse();
CREATE TRIGGER never_emptied BEFORE TRUNCATE ON audit_content EXECUTE FUNCTION audit_refuse();
"""


class Migration(migrations.Migration):
    dependencies = [("audit", "0001_initial")]

    operations = [migrations.RunSQL([GUARDS], "DROP FUNCTION audit_refuse CASCADE")]
