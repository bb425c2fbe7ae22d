"""Forms about people, their roles, and what they share."""

from typing import Any

from django import forms
from django.contrib.auth.models import User
from django.db.models import QuerySet

from retrieval.models import Invitation, Role, Share, Team
from retrieval.services.search import searches
from retrieval.services.sharing import shares
from retrieval.views.edit_forms import EditForm


class InvitationForm(forms.ModelForm):  # type: ignore[type-arg]
    class Meta:
        model = Invitation
        fields = ["label", "teams"]
        widgets = {"teams": forms.CheckboxSelectMultiple}


class TeamForm(EditForm):
    name = forms.CharField(max_length=100)
    members = forms.ModelMultipleChoiceField(
        User.objects.order_by("username"), widget=forms.CheckboxSelectMultiple, required=False
    )

    def __init__(self, team: Team, data: Any = None) -> None:
        initial = {"name": team.name, "members": list(team.members.all()) if team.pk else []}
        super().__init__(
            data, initial=initial, auto_id=f"team-{team.pk}-%s" if team.pk else "id_%s"
        )
        self.team = team


class TokenForm(forms.Form):
    name = forms.CharField(label="Token's name", max_length=100)


class GrantForm(forms.Form):
    holder = forms.ChoiceField(label="Person or team")
    role = forms.TypedChoiceField(choices=Role.choices, coerce=lambda text: Role(int(text)))

    def __init__(self, data: Any = None) -> None:
        super().__init__(data)
        people = User.objects.filter(is_active=True, is_staff=False).order_by("username")
        groups = {"Teams": Team.objects.all(), "People": people}
        keyed = {name: {f"{name}-{one.pk}": one for one in rows} for name, rows in groups.items()}
        self.holders = keyed["Teams"] | keyed["People"]
        choices = {name: {k: str(one) for k, one in rows.items()} for name, rows in keyed.items()}
        self.fields["holder"].choices = choices  # type: ignore[attr-defined]

    def clean_holder(self) -> Any:
        return self.holders[self.cleaned_data["holder"]]


class ShareForm(forms.ModelForm):  # type: ignore[type-arg]
    shown = forms.IntegerField(
        label="Results to show", initial=60, min_value=1, max_value=searches.MAX_RESULTS
    )
    days = forms.IntegerField(
        label="Days until it expires", required=False, min_value=1, max_value=3650
    )

    class Meta:
        model = Share
        fields = ["title", "note", "team", "shown", "days", "password", "allows_originals"]
        labels = {"team": "Share with"}
        widgets = {
            "note": forms.Textarea({"rows": 3}),
            "password": forms.PasswordInput({"autocomplete": "new-password"}),
        }

    def __init__(self, data: Any, title: str, teams: QuerySet[Team], may_link: bool) -> None:
        super().__init__(data, initial={"title": title[:200], "team": teams.first()})
        self.fields["team"] = forms.ModelChoiceField(
            teams,
            label="Share with",
            required=not may_link,
            empty_label="Anyone who has the link" if may_link else None,
        )

    def options(self) -> shares.ShareOptions:
        return shares.ShareOptions(**self.cleaned_data)
