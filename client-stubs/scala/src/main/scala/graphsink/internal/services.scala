package graphsink
package internal

import io.grpc.Status as Grpc
import io.grpc.health.v1.HealthCheckResponse.ServingStatus
import io.grpc.health.v1.{HealthCheckRequest, HealthCheckResponse, HealthGrpc}
import io.grpc.stub.{ServerCallStreamObserver, ServerCalls, StreamObserver}
import io.grpc.{BindableService, ServerServiceDefinition}

private[graphsink] final class StoreService(
    host: Host,
    options: Options,
    applies: Workers,
    reports: Workers
) extends BindableService:
  def bindService(): ServerServiceDefinition =
    import v1.GraphStoreGrpc.{SERVICE_NAME, getApplyDeltaMethod as generated, getStatusMethod}
    val applyMethod = generated.toBuilder(BatchRequest, generated.getResponseMarshaller).build
    ServerServiceDefinition
      .builder(SERVICE_NAME)
      .addMethod(applyMethod, ServerCalls.asyncUnaryCall(applyDelta(_, _)))
      .addMethod(getStatusMethod, ServerCalls.asyncUnaryCall((_, observer) => status(observer)))
      .build

  private def applyDelta(
      request: BatchRequest,
      observer: StreamObserver[v1.ApplyDeltaResponse]
  ): Unit = applies.unary(observer):
    val response = v1.ApplyDeltaResponse.newBuilder
    host(request.batch).foreach(response.addStaleRows)
    response.build

  private def status(observer: StreamObserver[v1.GraphStoreStatusResponse]): Unit =
    reports.unary(observer):
      val (status, checkpoints) = host.report()
      StoreMessages.message(StoreReport(options, status, checkpoints))

private[graphsink] final class ReaderService(reader: Reader, queries: Workers)
    extends v1.GraphReaderGrpc.GraphReaderImplBase:
  import ReaderMessages.*

  private val PageBytes = 1 << 20

  override def get(request: v1.GetRequest, observer: StreamObserver[v1.GetResponse]): Unit =
    queries.unary(observer)(message(reader.get(query(request))))

  override def neighbors(
      request: v1.NeighborsRequest,
      observer: StreamObserver[v1.NeighborsResponse]
  ): Unit = queries.unary(observer):
    def absent = Failures.cut(s"node '${request.getNodeId}' is deleted or not in the store")
    val found = reader.neighbors(query(request))
    message(found.getOrElse(throw EndCall(Grpc.NOT_FOUND.withDescription(absent))))

  override def scan(request: v1.ScanRequest, observer: StreamObserver[v1.ScanResponse]): Unit =
    queries.stream(observer): send =>
      val page = v1.ScanResponse.newBuilder
      var bytes = 0
      def flush(): Unit = if bytes > 0 then
        send(page.build)
        page.clear()
        bytes = 0
      def makeRoom(size: Int): Unit =
        if bytes + size > PageBytes then flush()
        bytes += size

      reader.scan(query(request)):
        case row: NodeRow =>
          val node = message(row)
          makeRoom(node.getSerializedSize)
          page.addNodes(node): Unit
        case row: EdgeRow =>
          val edge = message(row)
          makeRoom(edge.getSerializedSize)
          page.addEdges(edge): Unit
      flush()

/** gRPC health, for the whole server and for `service`. */
private[graphsink] final class HealthService(service: String, serving: () => Boolean, pools: Pools)
    extends HealthGrpc.HealthImplBase:
  private val Known = Set("", service)

  override def check(
      request: HealthCheckRequest,
      observer: StreamObserver[HealthCheckResponse]
  ): Unit = pools.reports.unary(observer):
    if Known(request.getService) then health(request) else throw EndCall(Grpc.NOT_FOUND)

  override def watch(
      request: HealthCheckRequest,
      observer: StreamObserver[HealthCheckResponse]
  ): Unit = pools.watches.stream(observer): send =>
    var last = Option.empty[HealthCheckResponse]
    while !observer.asInstanceOf[ServerCallStreamObserver[?]].isCancelled do
      val now = health(request)
      if !last.contains(now) then send(now)
      last = Some(now)
      Thread.sleep(1000)

  private def health(request: HealthCheckRequest): HealthCheckResponse =
    val status =
      if !Known(request.getService) then ServingStatus.SERVICE_UNKNOWN
      else if serving() then ServingStatus.SERVING
      else ServingStatus.NOT_SERVING
    HealthCheckResponse.newBuilder.setStatus(status).build
