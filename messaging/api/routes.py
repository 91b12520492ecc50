from django.urls import path

from messaging.api import channels, confirmations, files, letters

urlpatterns = [
    path("letters", letters.LetterList.as_view()),
    path("inbox/claim", letters.ClaimLetters.as_view()),
    path("inbox/recover", letters.RecoverLetters.as_view()),
    path("letters/<letter_id>", letters.LetterDetail.as_view()),
    path("letters/<letter_id>/done", letters.FinishLetter.as_view()),
    path("letters/<letter_id>/release", letters.ReleaseLetter.as_view()),
    path("letters/<letter_id>/extend", letters.ExtendLetter.as_view()),
    path("letters/<letter_id>/requeue", letters.RequeueLetter.as_view()),
    path("letters/<letter_id>/drop", letters.DropLetter.as_view()),
    path("decisions", confirmations.RecordDecision.as_view()),
    path("channels", channels.ChannelList.as_view()),
    path("channels/<channel_id>", channels.ChannelDetail.as_view()),
    path("channels/<channel_id>/deliveries", channels.ChannelDeliveries.as_view()),
    path("channels/<channel_id>/test", channels.TestChannel.as_view()),
    path("channels/<channel_id>/retry", channels.RetryChannel.as_view()),
    path("channels/<channel_id>/dismiss", channels.DismissChannelFailures.as_view()),
    path("files", files.FileList.as_view()),
    path("files/<file_id>", files.FileContent.as_view()),
    path("confirmations", confirmations.ConfirmationList.as_view()),
    path("confirmations/<confirmation_id>", confirmations.ConfirmationDetail.as_view()),
    path("confirmations/<confirmation_id>/decide", confirmations.DecideConfirmation.as_view()),
    path("confirmations/<confirmation_id>/revoke", confirmations.RevokeConfirmation.as_view()),
    path("confirmations/<confirmation_id>/withdraw", confirmations.WithdrawConfirmation.as_view()),
]
