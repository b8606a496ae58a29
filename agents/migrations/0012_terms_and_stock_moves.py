from django.db import migrations

# Shops that exist go on taking orders as they did, until they save terms of their own.
TERMS = """
INSERT INTO agents_store (shop_id, last_number, needs_delivery_details)
    SELECT id, 1000, false FROM console_shop ON CONFLICT DO NOTHING;
UPDATE agents_store SET terms =
    '{"checks_details": false, "shipping": [], "ways_to_pay": [], "return_days": 0}'::jsonb
    || CASE WHEN needs_delivery_details THEN '{"needs": ["phone", "address"]}' ELSE '{"needs": []}' END::jsonb
"""
STOCK_MOVES = """
INSERT INTO agents_stockmove (order_id, source_id, key, variant_key, units, at)
    SELECT sold.id, record.source_id, record.key, line.variant_key, line.quantity, sold.placed_at
    FROM agents_orderline line
        JOIN agents_order sold ON sold.id = line.order_id
        JOIN knowledge_record record ON record.id = line.record_id
    WHERE NOT sold.is_test ORDER BY line.id
"""


class Migration(migrations.Migration):
    dependencies = [("agents", "0011_whole_sale")]

    operations = [
        migrations.RunSQL([TERMS, STOCK_MOVES, "SET CONSTRAINTS ALL IMMEDIATE"], migrations.RunSQL.noop),
        migrations.RemoveField(model_name="store", name="needs_delivery_details"),
    ]
