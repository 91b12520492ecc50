from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("messaging", "0004_claimed_with")]

    operations = [migrations.AddField("confirmation", "relayed", models.BooleanField(default=False))]
