from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("portal", "0003_role_pause")]

    operations = [migrations.RenameField(model_name="wakeup", old_name="bell", new_name="topic")]
