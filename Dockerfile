FROM python:3.14-slim AS build
# Add "deep" for the vision model, or "heic" for iPhone pictures.
ARG EXTRAS=production
RUN python -m venv /opt/texsite
COPY . /source
RUN /opt/texsite/bin/pip install --no-cache-dir "/source[${EXTRAS}]"

FROM python:3.14-slim
# rasterio's wheel needs libexpat.
RUN apt-get update && apt-get install -y --no-install-recommends libexpat1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home texsite \
    && install -d -o texsite -m 700 /data
COPY --from=build /opt/texsite /opt/texsite
ENV PATH=/opt/texsite/bin:$PATH TEXSITE_DATA_DIR=/data TEXSITE_LOG_LEVEL=INFO \
    NUMBA_CACHE_DIR=/data/compiled HF_HOME=/data/models PYTHONUNBUFFERED=1
USER texsite
VOLUME /data
EXPOSE 8000
HEALTHCHECK --start-period=60s CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/health/', timeout=5)"]
CMD ["texsite", "serve", "--host", "0.0.0.0"]
