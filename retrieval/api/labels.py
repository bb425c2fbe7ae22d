"""Labelling a collection's images from its examples."""

from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from retrieval.api.base import IdField, PagingSerializer, Serializer, View, lists, sends
from retrieval.api.collections import CountSerializer
from retrieval.api.serializers import TaskSerializer
from retrieval.models import Labeller, Role
from retrieval.services.files import downloads
from retrieval.services.sorting import checks, labellers, reviews, schemes
from retrieval.services.sorting.members import Members
from retrieval.services.sorting.reviews import Decision, Review
from retrieval.views.base import download


class LabellingSerializer(Serializer):
    by = serializers.CharField(max_length=700, help_text="folder, folder:PATH, tag or field:NAME")
    classes = serializers.ListField(
        child=serializers.CharField(trim_whitespace=False),
        required=False,
        help_text="By default, all that there are.",
    )
    folder = serializers.CharField(
        max_length=600, default="", allow_blank=True, help_text="Where the images to label are."
    )
    automatic = serializers.BooleanField(default=False, help_text="Label images as they arrive.")


class TallySerializer(Serializer):
    name = serializers.CharField(source="label")
    examples = serializers.IntegerField()
    total = serializers.IntegerField(help_text="The decided, sure and doubtful images.")
    decided = serializers.IntegerField()
    sure = serializers.IntegerField()
    doubtful = serializers.IntegerField()
    unfamiliar = serializers.IntegerField()


class LabellerSerializer(Serializer):
    by = serializers.SerializerMethodField()
    classes = serializers.ListField(child=serializers.CharField(), source="labeller.classes")
    folder = serializers.CharField(allow_blank=True, source="labeller.folder")
    automatic = serializers.BooleanField(source="labeller.automatic")
    status = TaskSerializer(source="labeller")
    counts = TallySerializer(many=True, source="tallies")

    def get_by(self, review: Review) -> str:
        return schemes.of(review.labeller).key


class LabelQuerySerializer(PagingSerializer):
    status = serializers.ChoiceField(list(reviews.STATUSES), required=False)


class SuggestionSerializer(Serializer):
    image = IdField()
    path = serializers.CharField()
    given = serializers.CharField(allow_blank=True, help_text="A person's label.")
    suggestion = serializers.CharField(allow_blank=True, help_text="Empty if a person came first.")
    runner_up = serializers.CharField(allow_blank=True)
    confidence = serializers.FloatField(allow_null=True)
    novelty = serializers.FloatField(allow_null=True)
    unfamiliar = serializers.BooleanField()
    status = serializers.ChoiceField(list(reviews.STATUSES))
    nearest = serializers.ListField(child=IdField(), help_text="The most similar examples.")


class DecisionsSerializer(Serializer):
    images = serializers.ListField(child=IdField(), min_length=1, max_length=10_000)
    label = serializers.CharField(  # type: ignore[assignment]
        max_length=600, allow_blank=True, help_text="Empty takes a label back."
    )
    overwrite = serializers.BooleanField(
        default=False, help_text="Without it, an image with another label is a conflict."
    )


class SuspectSerializer(Serializer):
    image = IdField()
    given = serializers.CharField()
    suggestion = serializers.CharField()
    confidence = serializers.FloatField()


class LabelCheckSerializer(Serializer):
    status = TaskSerializer()
    examples = serializers.IntegerField()
    right = serializers.IntegerField(source="outcome.right")
    confusion = serializers.DictField(
        child=serializers.DictField(child=serializers.IntegerField()),
        source="outcome.confusion",
        help_text="By class, how often each was suggested.",
    )
    suspects = SuspectSerializer(many=True, source="outcome.suspects")


class LabellerView(View):
    def labeller(self, pk: int, role: Role = Role.VIEWER) -> Labeller:
        return get_object_or_404(Labeller, collection=self.collection(pk, role))


class LabellerDetail(LabellerView):
    @extend_schema(responses=LabellerSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """Suggestions that are out of date are made again. They are current once it is `ready`."""
        return self.show(LabellerSerializer, Review.of(self.labeller(pk)))

    @extend_schema(request=LabellingSerializer, responses={202: LabellerSerializer})
    def put(self, request: Request, pk: int) -> Response:
        """Say what the classes are, and start labelling."""
        collection, data = self.collection(pk, Role.CONTRIBUTOR), self.body(LabellingSerializer)
        labeller = labellers.configure(schemes.named(collection, data.pop("by")), **data)
        return self.show(LabellerSerializer, Review.of(labeller), 202)


class LabelList(LabellerView):
    @lists(SuggestionSerializer, "labels", LabelQuerySerializer)
    def get(self, request: Request, pk: int) -> Response:
        """The most doubtful first."""
        review, status = (
            Review.of(self.labeller(pk)),
            self.query(LabelQuerySerializer).get("status"),
        )
        return self.page(SuggestionSerializer, review.shown(status) if status else review.rows)

    @extend_schema("give_label", request=DecisionsSerializer, responses=CountSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Give images a person's label. The other suggestions are then made again."""
        labeller, data = self.labeller(pk, Role.CONTRIBUTOR), self.body(DecisionsSerializer)
        seen = None if data["overwrite"] else ""
        decisions = [Decision(image, data["label"], seen, True) for image in data["images"]]
        return Response({"count": len(reviews.decide(labeller, decisions))})


class Check(LabellerView):
    @extend_schema(responses=LabelCheckSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """How well it labels its own examples when they are left out. Ask until it is `ready`."""
        labeller = self.labeller(pk)
        check = checks.up_to_date(labeller, Members.of(labeller))
        outcome = checks.Outcome.of(check)
        found = {"status": check, "examples": len(outcome.verdicts), "outcome": outcome}
        return self.show(LabelCheckSerializer, found)


class LabelsTable(LabellerView):
    @sends("text/csv")
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        rows = Review.of(self.labeller(pk)).labels_table()
        return download(downloads.spreadsheet(rows), "labels.csv")


class CountsTable(LabellerView):
    @sends("text/csv")
    def get(self, request: Request, pk: int) -> HttpResponseBase:
        rows = Review.of(self.labeller(pk)).counts_table()
        return download(downloads.spreadsheet(rows), "counts.csv")
