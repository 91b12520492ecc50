FROM python:3.11-slim AS build
WORKDIR /source
COPY . .
RUN python -m venv /opt/portal && /opt/portal/bin/pip install --no-cache-dir --constraint requirements.txt .

FROM python:3.11-slim
RUN useradd --system portal && install --directory --owner portal --mode 700 /data
COPY --from=build /opt/portal /opt/portal
ENV PATH=/opt/portal/bin:$PATH PORTAL_HOME=/data PYTHONUNBUFFERED=1
USER portal
VOLUME /data
EXPOSE 8420
ENTRYPOINT ["portal"]
CMD ["up", "--host", "0.0.0.0"]
